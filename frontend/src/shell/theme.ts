const KEY = "theme";

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(KEY) ?? "";
}

/** Choosing the system's own theme goes back to following the system. */
export function toggleTheme() {
  const [system, other] = matchMedia("(prefers-color-scheme: dark)").matches
    ? ["dark", "light"]
    : ["light", "dark"];
  if ((localStorage.getItem(KEY) ?? system) === system) localStorage.setItem(KEY, other);
  else localStorage.removeItem(KEY);
  applyTheme();
}
