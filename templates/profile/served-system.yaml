profile: served-system

system:
  # The profile served-system is for a system that was audited as it is served.
  surface: served-system
