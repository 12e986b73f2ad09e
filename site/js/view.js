// Runs before the first paint, so that the page never flashes in another theme or view.
{
  const { dataset } = document.documentElement;
  const readAddress = () => {
    const query = new URLSearchParams(location.search);
    for (const name of ["view", "embed"]) {
      if (query.get(name)) dataset[name] = query.get(name);
      else delete dataset[name];
    }
  };
  readAddress();
  if (location.protocol === "file:") dataset.lab = "file"; // no module will load
  document.addEventListener("pagechange", readAddress);
  try {
    const theme = localStorage.getItem("floatlab-theme");
    if (theme) dataset.theme = theme;
  } catch {
    // Storage may be forbidden. The system's theme then applies.
  }
}
