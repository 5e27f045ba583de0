// The real binary, as the browser tests run it and talk to it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { expect } from "@playwright/test";

const BUILT = fileURLToPath(new URL("../../../build/release/orderbase", import.meta.url));
const BINARY = path.resolve(process.env.ORDERBASE_BINARY || BUILT);
const ENVIRONMENT = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith("ORDERBASE_")),
);

/** `orderbase serve` and the commands run against it, all in one temporary folder. */
export class Server {
  url = "";
  /** Its own, and those of the back offices started against it. */
  origins = [];
  /** What the tests' own requests send. */
  token = "";
  #folder = mkdtempSync(path.join(tmpdir(), "orderbase-console-"));
  #children = [];

  async start(flags, configuration) {
    this.writeFile("orderbase.toml", configuration);
    const settings = ["--config", "orderbase.toml", "--memory", "256MiB"];
    this.url = await this.#listen("serve", ...settings, ...flags);
  }

  /** Starts `orderbase backoffice` against this server, and gives its address. */
  startBackOffice() {
    return this.#listen("backoffice", "--server", this.url, "--data", "copy");
  }

  async #listen(...args) {
    const url = await this.run(...args, "--listen", "127.0.0.1:0").address();
    this.origins.push(url);
    return url;
  }

  run(...args) {
    const options = { cwd: this.#folder, env: ENVIRONMENT, stdio: ["ignore", "pipe", "pipe"] };
    const child = new Child(spawn(BINARY, args, options));
    this.#children.push(child);
    return child;
  }

  /** Has the server take its tokens from this configuration. */
  reload(configuration) {
    this.writeFile("orderbase.toml", configuration);
    this.#children[0].signal("SIGHUP");
  }

  writeFile(name, text) {
    writeFileSync(path.join(this.#folder, name), text);
  }

  async remove() {
    // Clients go first, so that none calls a port that has been given up.
    for (const child of this.#children.reverse()) await child.kill();
    rmSync(this.#folder, { recursive: true });
  }

  async request(method, route, body) {
    const text = typeof body === "string" ? body : JSON.stringify(body);
    const headers = this.token ? { Authorization: `Bearer ${this.token}` } : {};
    const response = await fetch(this.url + route, { method, headers, body: text });
    const reply = await response.json();
    if (!response.ok) throw new Error(`${method} ${route}: ${JSON.stringify(reply)}`);
    return reply;
  }

  get(route) {
    return this.request("GET", route);
  }

  post(route, body) {
    return this.request("POST", route, body);
  }

  /** Gives their ids. */
  async createOrders(orders) {
    const { results } = await this.post("/v1/orders/batch", { orders, atomic: true });
    return results.map(({ id }) => id);
  }

  async untilCopyHolds(count) {
    const held = async () => (await this.get("/internal/backoffice")).orders;
    await expect.poll(held, { intervals: [20] }).toBe(count);
  }
}

class Child {
  #process;
  #log = "";

  constructor(process) {
    this.#process = process;
    process.stderr.on("data", (chunk) => (this.#log += chunk));
    this.exitStatus = once(process, "close").then(([status]) => status);
  }

  async address() {
    for await (const line of createInterface({ input: this.#process.stdout })) {
      if (line.startsWith("Listening on ")) return line.slice("Listening on ".length);
    }
    throw new Error(`The server ended with status ${await this.exitStatus}: ${this.#log}`);
  }

  signal(name) {
    this.#process.kill(name);
  }

  async kill() {
    this.#process.kill("SIGKILL");
    await this.exitStatus;
  }
}
