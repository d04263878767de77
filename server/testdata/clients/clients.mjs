// Puts each task named in the arguments to the JavaScript clients, and prints one
// line of JSON for each. They find the server in OPENAI_BASE_URL and OPENAI_API_KEY,
// and keep their default options. A prompt names its task and its client.
import { openai } from "@ai-sdk/openai";
import { tool as langChainTool } from "@langchain/core/tools";
import { ChatOpenAI } from "@langchain/openai";
import { Agent, run, tool as agentTool } from "@openai/agents";
import { generateText, Output, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const model = "opencode";
const city = z.object({ city: z.string() });
const place = z.object({ city: z.string(), people: z.number() });
const weather = { name: "weather", description: "Tells the weather." };
const forecast = (input) => `minus four in ${input.city}`;

async function join(stream, textOf = (piece) => piece) {
  let text = "";
  for await (const piece of stream) text += textOf(piece);
  return text;
}

const aiSDK = (model) => ({
  text: async (prompt) => (await generateText({ model, prompt })).text,
  stream: (prompt) =>
    join(streamText({ model, prompt, onError() {} }).fullStream, (part) => {
      if (part.type === "error") throw part.error;
      return part.type === "text-delta" ? part.text : "";
    }),
  async tools(prompt) {
    const tools = { weather: tool({ description: weather.description, inputSchema: city, execute: forecast }) };
    return (await generateText({ model, prompt, tools, stopWhen: stepCountIs(2) })).text;
  },
  async streamedTools(prompt) {
    const tools = { weather: tool({ description: weather.description, inputSchema: city, execute: forecast }) };
    return streamText({ model, prompt, tools, stopWhen: stepCountIs(2) }).text;
  },
  structured: async (prompt) => (await generateText({ model, prompt, output: Output.object({ schema: place }) })).output,
});

function langChain(chat) {
  const callable = langChainTool(forecast, { ...weather, schema: city });
  async function useTool(prompt, ask) {
    const bound = chat.bindTools([callable]);
    const call = await ask(bound, prompt);
    return (await ask(bound, [["user", prompt], call, await callable.invoke(call.tool_calls[0])])).text;
  }
  return {
    text: async (prompt) => (await chat.invoke(prompt)).text,
    stream: async (prompt) => join(await chat.stream(prompt), (chunk) => chunk.text),
    tools: (prompt) => useTool(prompt, (bound, input) => bound.invoke(input)),
    streamedTools: (prompt) =>
      useTool(prompt, async (bound, input) => (await Array.fromAsync(await bound.stream(input))).reduce((a, b) => a.concat(b))),
    // Given plain JSON Schema, LangChain checks nothing itself.
    structured: (prompt) => chat.withStructuredOutput(z.toJSONSchema(place)).invoke(prompt),
  };
}

function agentsSDK() {
  const agent = (options) => new Agent({ name: "Assistant", instructions: "Be brief.", model, ...options });
  const tools = [agentTool({ ...weather, parameters: city, execute: forecast })];
  async function streamed(agent, prompt) {
    const result = await run(agent, prompt, { stream: true });
    const text = await join(result.toTextStream());
    await result.completed;
    return { text, final: result.finalOutput };
  }
  return {
    text: async (prompt) => (await run(agent(), prompt)).finalOutput,
    stream: async (prompt) => (await streamed(agent(), prompt)).text,
    tools: async (prompt) => (await run(agent({ tools }), prompt)).finalOutput,
    streamedTools: async (prompt) => (await streamed(agent({ tools }), prompt)).final,
    structured: async (prompt) => (await run(agent({ outputType: place }), prompt)).finalOutput,
  };
}

const clients = {
  "ai-sdk": aiSDK(openai(model)),
  "ai-sdk-chat": aiSDK(openai.chat(model)),
  langchain: langChain(new ChatOpenAI({ model })),
  "langchain-responses": langChain(new ChatOpenAI({ model, useResponsesApi: true })),
  "agents-sdk": agentsSDK(),
};

// LangChain would spend up to two minutes on its retries.
if (!process.env.DESKHAND_REAL_TIME) {
  const wait = setTimeout;
  globalThis.setTimeout = (wake, ms, ...rest) => wait(wake, ms >= 1000 && ms <= 70_000 && /retry|delay/i.test(new Error().stack) ? 1 : ms, ...rest);
}

await Promise.all(
  Object.entries(clients).map(async ([client, ways]) => {
    for (const task of process.argv.slice(2)) {
      const result = await ways[task.split("/")[0]](`@${task}@${client}@`).then(
        (value) => ({ value }),
        (error) => ({ error: error.message ?? JSON.stringify(error) }),
      );
      console.log(JSON.stringify({ client, task, ...result }));
    }
  }),
);
