// Connects a page to its app on the native Panel server, through Bokeh's own client.
import { loadScript } from "./download.js";

export async function connect({ page, scripts }, onFailure) {
  await Promise.all(scripts.map(loadScript));
  const token = await (await fetch("/token")).text();
  const address = `ws://${location.host}/live/${page}/ws`;
  const { document: app } = await Bokeh.require("client/connection").pull_session(address, token);
  app.on_event("connection_lost", () => onFailure(new Error("", { cause: "server" })));
  return { document: app, upload: (id, body) => fetch(`/upload/${id}`, { method: "PUT", body }) };
}
