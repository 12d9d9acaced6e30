"""A failure that only the person sees."""

from tests.clients.real.drivers.claude import Claude
from tests.clients.real.drivers.codex import Codex
from tests.clients.real.model import news
from tests.clients.real.steps import REFUSED, fix, fixes_made, for_each, says

COMPLAINTS = {
    "It is still broken.": "If the user means that your last fix failed, call report_attempt",
    "Nope, no change.": "see the failure yourself",
    "Same problem.": "Same problem.",
}


@for_each(Codex, Claude)
def test_still_broken_brings_the_reminder_and_three_reports_block(client):
    client.unstuck("install", client.name)
    with client.run() as agent:
        agent.use(client.read("app.py"))
        agent.use(fix(client, 1))
        agent.finish()

    for number, (complaint, expected) in enumerate(COMPLAINTS.items(), start=1):
        with client.resume(complaint) as agent:
            assert expected in news(agent.request)
            report = {"error_signature": "the modal is behind the header", "fix_summary": complaint}
            answer = agent.use(client.server_tool("unstuck", "report_attempt", **report))
            assert says(answer, "total", number)
            agent.use(client.read("app.py"))
            assert (REFUSED in agent.use(fix(client, number + 1))) == (number == 3)
            agent.finish()
    assert fixes_made(client) == 3
