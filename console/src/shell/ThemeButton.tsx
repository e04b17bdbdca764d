import { SunMoon } from "lucide-react";
import { IconButton } from "../ui/Button";

const key = "stride.theme";

/** With no choice stored, the page follows the system. */
export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(key) ?? "";
}

function toggle() {
  if (localStorage.getItem(key)) localStorage.removeItem(key);
  else localStorage.setItem(key, matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark");
  applyTheme();
}

export function ThemeButton() {
  return <IconButton icon={SunMoon} label="Switch between light and dark" onClick={toggle} />;
}
