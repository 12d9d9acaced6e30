"""Real servers of both eras, on stdio, and the official client."""

import os

import anyio
import pytest
import tomlkit
from mcp import Client, StdioServerParameters, types

from tests.support.programs import UNSTUCK, npm_program
from tests.support.searxng import mock_searxng
from tests.support.wire import DEADLINE, MODERN


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", MODERN])
async def test_the_official_client_uses_real_servers_of_both_eras_at_once(stage, mode):
    async def sample(_context, _params):
        text = types.TextContent(type="text", text="a sampled line")
        return types.CreateMessageResult(role="assistant", content=text, model="none")

    async def text_from(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result
        return result.content[0].text

    with mock_searxng() as searxng, anyio.fail_after(2 * DEADLINE):
        servers = {
            "everything": {"command": npm_program("mcp-server-everything"), "args": ["stdio"]},
            "search": {"command": npm_program("mcp-searxng"), "env": {"SEARXNG_URL": searxng.url}},
        }
        stage.config.write_text(tomlkit.dumps({"servers": servers}))
        arguments = ["serve", *map(str, stage.places)]
        proxy = StdioServerParameters(
            command=UNSTUCK, args=arguments, cwd=stage.folder, env=dict(os.environ)
        )
        async with Client(proxy, mode=mode, sampling_callback=sample) as client:
            assert "hello" in await text_from("echo", message="hello")
            await text_from("searxng_web_search", query="anyio")
            assert searxng.queries == ["anyio"]
            assert "a sampled line" in await text_from("trigger-sampling-request", prompt="Hi")
            names = {tool.name for tool in (await client.list_tools()).tools}
            assert {"get-sum", "searxng_web_search", "confirm_search"} <= names
            assert (await client.get_prompt("simple-prompt")).messages
            for resource in (await client.list_resources()).resources:
                assert (await client.read_resource(resource.uri)).contents
