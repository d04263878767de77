// Lets a Go test use Node's libraries. Each line of stdin is {code, input}; code is
// the body of an async function, and its value or error comes back as one line.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

globalThis.require = createRequire(process.argv[2]);
const AsyncFunction = (async () => {}).constructor;

for await (const line of createInterface({ input: process.stdin })) {
  const { code, input } = JSON.parse(line);
  const run = async () => ({ value: await new AsyncFunction("input", code)(input) });
  console.log(JSON.stringify(await run().catch((error) => ({ error: String(error.stack) }))));
}
await globalThis.cleanUp?.();
process.exit();
