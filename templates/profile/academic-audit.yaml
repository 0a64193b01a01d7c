profile: academic-audit
