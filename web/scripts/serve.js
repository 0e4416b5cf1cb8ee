// Serves the files of site/ on this machine. Any static host does as well.

import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import sirv from "sirv";

/**
 * Serves `folder` on `port`, or on any free one for 0. Resolves to the server and its address.
 * @param {URL} folder
 * @param {number} port
 * @returns {Promise<{ server: import("node:http").Server, url: string }>}
 */
export function serve(folder, port) {
  const server = createServer(sirv(fileURLToPath(folder), { dev: true }));
  return new Promise((resolve, reject) => {
    server.on("error", reject).listen(port, "127.0.0.1", () => {
      const address = /** @type {import("node:net").AddressInfo} */ (server.address());
      resolve({ server, url: `http://127.0.0.1:${address.port}/` });
    });
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const site = new URL("../site", import.meta.url);
  const { url } = await serve(site, Number(process.env.PORT ?? 8080)).catch(() => serve(site, 0));
  console.log(`The playground is at ${url}`);
}
