// An agent in Node: OpenAI's SDK, streaming, with a search over MCP and a fetch through exa-js.
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import Exa from "exa-js";
import OpenAI from "openai";

const exa = new Exa(process.env.EXA_API_KEY, process.env.EXA_BASE_URL);
const openai = new OpenAI();
const server = new Client({ name: "agent", version: "1" });
await server.connect(new StreamableHTTPClientTransport(new URL(process.env.EVALCORE_MCP_URL)));
const tools = (await server.listTools()).tools.map(({ name, inputSchema }) => ({
  type: "function",
  function: { name, parameters: inputSchema },
}));

const messages = [{ role: "user", content: readFileSync(0, "utf8") }];
for (;;) {
  const reply = await openai.chat.completions.stream({ model: "gpt-4.1", messages, tools }).finalMessage();
  if (!reply.tool_calls?.length) {
    console.log(reply.content);
    break;
  }
  messages.push(reply);
  for (const { id, function: call } of reply.tool_calls) {
    const found = await server.callTool({ name: call.name, arguments: JSON.parse(call.arguments) });
    const page = await exa.getContents([found.content[0].text.match(/URL: (\S+)/)[1]]);
    messages.push({ role: "tool", tool_call_id: id, content: page.results[0].text });
  }
}
await server.close();
