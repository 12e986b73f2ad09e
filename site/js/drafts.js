// The text of a box marked data-keep stays in this browser, so that a reload keeps it.

export function drafts(page, send) {
  const boxes = [...document.querySelectorAll("[data-keep]")];
  const [pristine, last] = [boxes.map((box) => box.defaultValue), []];
  const key = (box) => `floatlab/${page}/${box.name}`;
  const read = (box) => {
    try {
      return localStorage.getItem(key(box));
    } catch {} // storage is turned off
  };
  const known = boxes.map(read); // anything else in storage is from another tab
  boxes.forEach((box, n) => {
    if (box.value === pristine[n]) box.value = read(box) ?? box.value;
    last[n] = box.value;
  });

  const unstored = new Set(); // the names of boxes whose text the browser would not take
  function store(box) {
    const count = unstored.size;
    try {
      if (box.value === pristine[boxes.indexOf(box)]) localStorage.removeItem(key(box));
      else localStorage.setItem(key(box), box.value);
      unstored.delete(box.name);
    } catch {
      unstored.add(box.name);
    }
    if (unstored.size !== count) send("unstored", [...unstored].join(" "));
  }

  const save = () =>
    boxes.forEach((box, n) => {
      if (box.value === last[n]) return; // another tab's draft is left alone
      const stored = read(box);
      last[n] = box.value;
      store(box);
      if (stored && stored !== known[n]) send(`displaced:${box.name}`, stored);
      known[n] = read(box);
    });
  const events = () => boxes.filter((box, n) => box.value !== pristine[n]).map((box) => [box.name, box.value]);
  return { save, events, hasBoxes: boxes.length > 0 };
}
