// The URL fragment is the only store of view state, so that reload, Back and links restore a view.
// Controls call `updateState`; views register with `subscribeToState` and render from the state.

const stateListeners = [];

function readState() {
  return new URLSearchParams(location.hash.slice(1));
}

// The current fragment with `changes` applied. An empty value removes its key.
function buildFragment(changes) {
  const state = readState();
  for (const [key, value] of Object.entries(changes)) {
    if (value) state.set(key, value);
    else state.delete(key);
  }
  return `#${state}`;
}

function notifyListeners() {
  const state = readState();
  stateListeners.forEach((listener) => listener(state));
}

function subscribeToState(listener) {
  stateListeners.push(listener);
  listener(readState());
}

// Consecutive changes with the same `mergeKey`, such as keystrokes in one field, share a history entry.
function navigateTo(fragment, mergeKey = null) {
  const url = new URL(location.href);
  url.hash = fragment;
  if (url.hash === location.hash) return;
  if (mergeKey && history.state === mergeKey) history.replaceState(mergeKey, "", url);
  else history.pushState(mergeKey, "", url);
  notifyListeners();
}

function updateState(changes, mergeKey = null) {
  navigateTo(buildFragment(changes), mergeKey);
}

addEventListener("hashchange", notifyListeners);
