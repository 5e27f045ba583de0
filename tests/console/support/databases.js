import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const SERVERS = fileURLToPath(new URL("../../e2e/mysql_servers.py", import.meta.url));

/** Calls `use` with the flags of a store on two MariaDB servers, which run until it ends. */
export async function withDatabases(use) {
  const command = ["-B", SERVERS, "sh", "-c", 'echo "$ORDERBASE_TEST_MYSQL" && cat'];
  const holder = spawn("/usr/bin/python3", command, { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: holder.stdout });
  const [urls] = await Promise.race([once(lines, "line"), once(lines, "close")]);
  if (!urls) throw new Error("The databases did not start.");
  await use(urls.split(" ").flatMap((url) => ["--store", `${url}shop`]));
  holder.stdin.end();
  await once(holder, "close");
}
