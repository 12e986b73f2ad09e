// Ways to take the book elsewhere: a figure as an image or an embed, and all of it offline.
import { isLoopback } from "./classroom.js";
import { saveOffline, saveOnceLive } from "./offline.js";

const { dataset } = document.documentElement;
const element = (id) => document.getElementById(id);

function addTools() {
  for (const card of document.querySelectorAll("main > figure:not(:has(.card-tools))")) {
    card.append(element("card-tools").content.firstElementChild.cloneNode(true));
  }
}

const actions = {
  offline: saveOffline,
  close: () => element("embedding").close(),
  async image(button) {
    try {
      await (await import("./image.js")).saveImage(button.closest("figure"));
    } catch {
      element("notices").textContent = button.dataset.failed;
      element("notice").hidden = false;
    }
  },
  embed(button) {
    const card = button.closest("figure");
    const attributes = {
      src: new URL(`?embed=${card.id}${location.hash}`, location).href,
      title: document.title,
      height: card.offsetHeight + 40, // until the frame has measured itself
      style: "width: 100%; border: 0",
      loading: "lazy",
      "data-floatlab": "",
    };
    const frame = document.createElement("iframe");
    for (const [name, value] of Object.entries(attributes)) frame.setAttribute(name, value);
    const script = `<script async src="${new URL("../../embed.js", import.meta.url)}"></script>`;
    element("embedding").querySelector("code").textContent = `${frame.outerHTML}\n${script}`;
    element("embedding-local").hidden = !isLoopback;
    element("embedding").showModal();
  },
};

addEventListener("click", ({ target }) => {
  const button = target.closest("[data-share]");
  if (button) actions[button.dataset.share](button);
});

if (dataset.embed) {
  import("./embedded.js");
} else {
  addTools();
  document.addEventListener("pagechange", addTools);
  saveOnceLive();
}
