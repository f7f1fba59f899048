// An agent on Vercel's AI SDK with Claude, and Tavily's SDK. Nothing in it is there for evalcore.
import { anthropic } from "@ai-sdk/anthropic";
import { tavily } from "@tavily/core";
import { generateText, stepCountIs, tool } from "ai";
import { z } from "zod";

const question = process.argv[2];
const client = tavily({ apiKey: process.env.TAVILY_API_KEY });
const web_search = tool({
  inputSchema: z.object({ query: z.string() }),
  execute: async () => (await client.search(question)).results,
});
const { text } = await generateText({
  model: anthropic("claude-sonnet-4-6"),
  tools: { web_search },
  stopWhen: stepCountIs(5),
  prompt: question,
});
console.log(text);
