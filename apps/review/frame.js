// What Streamlit's page lacks. It runs once in each tab.
if (!window.curlyarrowFrame) {
  window.curlyarrowFrame = true;

  // A key that is held down acts once, since each repeat would decide a step that nobody has looked at.
  window.addEventListener("keydown", (event) => {
    const isShortcut = event.key.length === 1 || event.key === "Backspace";
    if (event.repeat && isShortcut && !event.target.matches("input, textarea")) event.stopImmediatePropagation();
  }, true);

  // The address follows every move in a queue and every arrow drawn, but only links and other pages are stops for Back.
  // Streamlit writes the next page's parameters before it leaves this one, so this one's are put back.
  const push = history.pushState.bind(history);
  let atLastInput = new URL(location);
  for (const type of ["keydown", "click"]) window.addEventListener(type, () => atLastInput = new URL(location), true);
  history.pushState = (state, title, address) => {
    if (new URL(address, location).pathname === location.pathname) return history.replaceState(state, title, address);
    if (atLastInput.pathname === location.pathname) history.replaceState(state, title, atLastInput);
    push(state, title, address);
  };

  // A link leads to its own address. Streamlit would carry this page's parameters along.
  window.addEventListener("click", (event) => {
    const link = event.target.closest("a[data-testid=stSidebarNavLink], [data-testid=stPageLink] a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    event.stopPropagation();
    push({}, "", link.href);
    window.dispatchEvent(new PopStateEvent("popstate"));
  }, true);
}
