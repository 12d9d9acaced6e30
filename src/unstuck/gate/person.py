"""The person's way out of a block: a message, or a command."""

from unstuck.decisions import Decision
from unstuck.gate import blocks
from unstuck.gate.context import Context
from unstuck.gate.state import Conversation
from unstuck.observe.observation import Unblock, UserMessage

RULE = "person"


def hear_message(
    conversation: Conversation, message: UserMessage, context: Context
) -> list[Decision]:
    decisions = []
    for problem in conversation.stuck_problems():
        if message.asks_to_unblock:
            reason = "the person's message said unstuck unblock"
        elif problem.level(context.rules) == "CRITICAL":
            reason = "the person wrote while it was waiting for them"
        else:
            continue
        decisions += blocks.move(
            conversation, problem, "released", RULE, reason, "by the user's message"
        )
    return decisions


def unblock(conversation: Conversation, command: Unblock) -> list[Decision]:
    decisions = []
    for problem in list(conversation.problems.values()):
        if command.fingerprint not in ("", problem.fingerprint):
            continue
        if command.forget:
            blocks.move(conversation, problem, "dropped")
        elif problem.block or problem.fixes:
            reason = "the person ran unstuck unblock"
            decisions += blocks.move(conversation, problem, "released", RULE, reason, "by the user")
    return decisions
