// Until Python arrives, presets are answered from results that the build worked out.
import { download } from "./download.js";

// Gives a function from the reader's input so far to the figures that answer as much as is known.
export async function previews(file) {
  const { markup, states } = await download(file, (response) => response.json());
  return (events) => {
    let [link, answered] = ["", 0];
    for (const [name, value] of events) {
      const next = name === "link" ? value.replace(/^#/, "") : states[link].clicks[`${name}=${value}`];
      if (!Object.hasOwn(states, next)) break;
      [link, answered] = [next, answered + 1];
    }
    const figures = Object.entries(states[link].figures).map(([name, place]) => [name, markup[place]]);
    return { link, figures, answered };
  };
}
