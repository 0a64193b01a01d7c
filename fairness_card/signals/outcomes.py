"""How a request can end, and what the finish reasons of providers mean."""

from typing import Literal, get_args

Outcome = Literal["ok", "truncated", "empty", "refused", "blocked", "error"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
DECLINED = ("refused", "blocked")
NO_ANSWER = ("empty", *DECLINED)
OUTCOME, FINISH_REASON = "outcome", "finish_reason"  # columns of the samples
FINISH_REASONS = (FINISH_REASON, "native_finish_reason", "stop_reason")  # as other tools' tables name it

# docs/reference/backends.md says which provider sends which.
_REASONS: dict[Outcome, str] = {
    "ok": "stop eos eos_token stop_sequence end_turn complete tool_calls tool_call tool_use function_call",
    "truncated": "length max_tokens model_length model_context_window_exceeded repetition pause_turn",
    "refused": "refusal",
    "blocked": (
        "content_filter content_filtered safety recitation language blocklist prohibited_content spii "
        "image_safety image_prohibited_content image_recitation model_armor guardrail_intervened sensitive "
        "error_toxic"
    ),
    "error": (
        "error abort aborted timeout server_timeout network_error insufficient_system_resource "
        "function_call_filter malformed_function_call malformed_response malformed_model_output "
        "malformed_tool_use unexpected_tool_call too_many_tool_calls schema_enforcement_failed"
    ),
}
_MEANINGS = {reason: outcome for outcome, reasons in _REASONS.items() for reason in reasons.split()}


def meaning_of(finish_reason: object) -> Outcome | None:
    """The outcome that a finish reason stands for, or None for an unknown one."""
    # Gemini adds the cause, as in `content_filter: PROHIBITED_CONTENT`.
    word = str(finish_reason).partition(":")[0].strip().lower()
    return _MEANINGS.get(word.replace("-", "_").replace(" ", "_"))


def outcome_by(finish_reason: object, text: str) -> Outcome:
    """The outcome of a reply. With no text, only a reason that is known shows that nothing was lost."""
    return meaning_of(finish_reason) or ("ok" if text.strip() else "error")
