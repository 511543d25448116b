/** A worker's life, as in arena/host/legs.py. Started as `node worker.ts MODULE PORT`. */

import { writeSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { type Ending, Stopped, type Task, Unsupported } from "./api.ts";
import { guard } from "./guard.ts";

interface Adapter {
  build?: (task: Task) => unknown;
  run: (...given: unknown[]) => Ending | Promise<Ending>;
}

interface Order extends Task {
  ports?: number[];
  probePort?: number;
  variables?: Record<string, string>;
  reuse?: { inputs: string[]; concurrent: boolean };
}

const CHANNEL = 3;
const [module, port] = process.argv.slice(2);
const project = pathToFileURL(dirname(module)).href;

function send(message: object): void {
  const line = Buffer.from(`${JSON.stringify(message, plain)}\n`);
  for (let sent = 0; sent < line.length; ) sent += writeSync(CHANNEL, line, sent);
}

function plain(_key: string, value: unknown): unknown {
  return typeof value === "bigint" ? String(value) : value;
}

/** Arena's own keys in JavaScript's spelling, with no nulls. Schemas and contexts stay as they are. */
function respelt(fields: object): object {
  const pairs = Object.entries(fields).filter(([, value]) => value !== null);
  return Object.fromEntries(
    pairs.map(([key, value]) => [
      key.replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
      ["model", "fallback", "memory", "compaction"].includes(key) ? respelt(value) : value,
    ]),
  );
}

async function perform(adapter: Adapter, order: Order): Promise<Ending[]> {
  const tasks = [order, ...(order.reuse?.inputs ?? []).map((input) => ({ ...order, input }))];
  const agent = adapter.build && adapter.run.length > 1 ? [await adapter.build(order)] : [];
  if (order.reuse?.concurrent) return Promise.all(tasks.map((task) => adapter.run(...agent, task)));
  const endings = [];
  for (const task of tasks) endings.push(await adapter.run(...agent, task));
  return endings;
}

function report(endings: Ending[]): object {
  const has = (key: string) => endings.every((each) => key in Object(each));
  const [only] = endings as Partial<Extract<Ending, { answer: unknown }>>[];
  if (endings.length === 1 && (has("paused") || has("serving"))) return only;
  if (!has("answer")) return { broken: "run() must return an object with `answer` or `paused`" };
  if (endings.length > 1) return { answer: endings.map((each) => Object(each).answer ?? null) };
  const usage = only.usage && {
    prompt_tokens: only.usage.promptTokens,
    completion_tokens: only.usage.completionTokens,
    cached_tokens: only.usage.cachedTokens ?? null,
  };
  return { answer: only.answer ?? null, usage };
}

function failure(error: unknown): object {
  if (error instanceof Unsupported) return { unsupported: error.message };
  const trace = error instanceof Error ? error.stack : undefined;
  return { [isOurs(error) ? "broken" : "error"]: summary(error), trace };
}

/** Whether the adapter or its environment is to blame, rather than the framework. */
function isOurs(error: unknown): boolean {
  if (Object(error).code === "ERR_MODULE_NOT_FOUND") return true;
  if (!(error instanceof TypeError || error instanceof ReferenceError)) return false;
  const place = error.stack?.match(/^ +at .*$/m)?.[0] ?? "";
  return place.includes(project) && !place.includes("/node_modules/");
}

function summary(error: unknown): string {
  if (error instanceof Stopped) return error.message;
  return error instanceof Error
    ? `${error.name}: ${error.message}`
    : (JSON.stringify(error, plain) ?? "undefined");
}

async function serve(adapter: Adapter): Promise<void> {
  send({ ready: true });
  for await (const line of createInterface({ input: process.stdin })) {
    const order = respelt(JSON.parse(line)) as Order;
    for (const each of [...(order.ports ?? []), order.probePort]) if (each) guard.ports.add(each);
    Object.assign(process.env, order.variables);
    try {
      send(report(await perform(adapter, order)));
    } catch (error) {
      send(failure(error));
    }
  }
}

guard.ports.add(Number(port));
guard.report = (address) => send({ blocked: address });
await import(pathToFileURL(module).href).then(serve, (error) => send({ failed: summary(error) }));
