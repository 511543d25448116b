/**
 * Refuses, before any look-up, connections to anything but the harness's own ports.
 *
 * Node loads it ahead of every program that a worker starts. It is hygiene, and no sandbox.
 */

import dgram from "node:dgram";
import dns from "node:dns";
import { syncBuiltinESMExports } from "node:module";
import net from "node:net";

const LOOPBACK = new Set(["127.0.0.1", "::1", "localhost"]);

export const guard = { ports: new Set<number>(), report: (_address: string): void => {} };

function refusal(address: string): Error {
  guard.report(address);
  // The judge looks for these words, to tell our refusal from a sandbox's.
  const error = new Error(`Arena's guard refused a connection to ${address}`);
  return Object.assign(error, { code: "ECONNREFUSED" });
}

const { connect } = net.Socket.prototype;
net.Socket.prototype.connect = function (this: net.Socket, ...given: unknown[]) {
  const [first, second] = Array.isArray(given[0]) ? given[0] : given;
  const options = typeof first === "object" ? first : { port: first, host: second };
  const host = (typeof options.host === "string" && options.host) || "localhost";
  const port = Number(options.port);
  if (options.path || Number.isNaN(port) || (LOOPBACK.has(host) && guard.ports.has(port))) {
    return Reflect.apply(connect, this, given);
  }
  const error = refusal(`${host}:${port}`);
  process.nextTick(() => this.destroy(error));
  return this;
};

function refuse(holder: object, name: string, allowed: (first: unknown) => boolean): void {
  const original = Reflect.get(holder, name);
  function guarded(this: unknown, ...given: unknown[]): unknown {
    if (allowed(given[0])) return Reflect.apply(original, this, given);
    throw refusal(typeof given[0] === "string" ? given[0] : name);
  }
  // `promisify` finds a function's manner of answering among its own properties.
  const marks = Object.getOwnPropertyDescriptors(original);
  Reflect.set(holder, name, Object.defineProperties(guarded, marks));
}

for (const holder of [dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype]) {
  for (const name of Object.getOwnPropertyNames(holder)) {
    if (name === "lookup")
      refuse(holder, name, (host) => LOOPBACK.has(String(host)) || !!net.isIP(String(host)));
    else if (/^(lookupService|resolve|reverse)/.test(name)) refuse(holder, name, () => false);
  }
}
for (const name of ["send", "connect"]) refuse(dgram.Socket.prototype, name, () => false);
syncBuiltinESMExports();
