// The address after "#" holds the view and its settings, so that Back, Reload and bookmarks work.

export function here() {
  const [, view, query] = /^#?([^?]*)\??(.*)$/.exec(location.hash);
  return {view, settings: Object.fromEntries(new URLSearchParams(query))};
}

export const addressOf = (view, settings = {}) => `#${view}?${new URLSearchParams(settings)}`;

// Without drawing the view again.
export function remember(settings) {
  const address = addressOf(here().view, settings);
  if (address !== location.hash) history.pushState(null, "", address);
}

export function go(view, settings) {
  history.pushState(null, "", addressOf(view, settings));
  dispatchEvent(new Event("hashchange"));
}
