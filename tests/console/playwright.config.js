import { existsSync } from "node:fs";
import path from "node:path";

function findChromium() {
  const wanted = process.env.CHROMIUM || "chromium";
  const folders = process.env.PATH.split(path.delimiter);
  const found = folders.map((folder) => path.resolve(folder, wanted)).find(existsSync);
  if (!found) throw new Error(`There is no ${wanted}. Install Chromium, or name it in CHROMIUM.`);
  return found;
}

export default {
  outputDir: "../../build/console-tests",
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  reporter: "dot",
  timeout: 60_000,
  expect: { timeout: 15_000 },
  use: {
    launchOptions: {
      executablePath: findChromium(),
      // The console must work offline, and the browser itself has no business elsewhere.
      args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    },
    locale: "en-US",
    // Unlike any server's in these tests, so that a time in the browser's zone is noticed.
    timezoneId: "Asia/Kathmandu",
    viewport: { width: 1366, height: 900 },
    screenshot: "only-on-failure",
  },
};
