// Runs a work.Job with the TypeScript SDK, and prints a work.Sample.
const job = JSON.parse(process.argv[2]);
const load = require("node:module").createRequire(require("node:path").join(job.tools, "agents", "index.js"));
const { Client } = load("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = load("@modelcontextprotocol/sdk/client/stdio.js");

const client = new Client({ name: "bench", version: "1" });
const target = { pid: 4242, window_id: 6291459, session: "bench" };

async function click() {
  const result = await client.callTool({ name: "click", arguments: { ...target, element_token: "s00000001:7" } });
  if (result.isError) throw new Error("the click failed");
}

async function capture() {
  const result = await client.callTool({
    name: "get_window_state",
    arguments: { ...target, max_elements: 200, max_image_dimension: 1456 },
  });
  const png = Buffer.from(result.content.find((part) => part.type === "image").data, "base64");
  if (png.length < 1e6 || result.structuredContent.elements.length !== 200) throw new Error("the capture is incomplete");
}

async function main() {
  await client.connect(new StdioClientTransport({ command: job.driver[0], args: [...job.driver.slice(1), "mcp"] }));
  const call = job.kind === "click" ? click : capture;
  await capture();
  // As long as the timed part, so that the compiler has done its work.
  for (let i = 0; i < job.count; i++) await call();

  const times = [];
  const before = process.cpuUsage();
  for (let i = 0; i < job.count; i++) {
    const began = process.hrtime.bigint();
    await call();
    times.push(Number(process.hrtime.bigint() - began));
  }
  const used = process.cpuUsage(before);
  console.log(JSON.stringify({ times, cpu: (used.user + used.system) * 1000 }));
  await client.close();
}

main();
