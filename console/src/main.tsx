import "@fontsource-variable/inter/wght.css";
import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/layout.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { HashRouter } from "react-router";
import { queryClient } from "./api/queries";
import { App } from "./shell/App";
import { applyTheme } from "./shell/ThemeButton";

applyTheme();

const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <QueryClientProvider client={queryClient}>
      <HashRouter>
        <App />
      </HashRouter>
    </QueryClientProvider>,
  );
}
