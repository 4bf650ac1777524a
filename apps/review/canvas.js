// Shows the renderer's SVG, and reports a click on an atom or bond.
export default function ({ data, parentElement, setTriggerValue }) {
  const holder = parentElement.querySelector("div");
  holder.innerHTML = data;
  holder.onclick = (event) => {
    const site = event.target.closest("[data-site]");
    if (site) setTriggerValue("clicked", site.dataset.site);
  };
}
