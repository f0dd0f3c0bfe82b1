import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import "./ui/base.css";
import "./ui/controls.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { createBrowserRouter } from "react-router";
import { RouterProvider } from "react-router/dom";
import { queries } from "./api/client";
import { routes } from "./shell/routes";
import { signInByLink } from "./shell/SignIn";
import { applyTheme } from "./shell/theme";

applyTheme();
addEventListener("hashchange", () => void signInByLink());
await signInByLink();

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queries}>
      <RouterProvider router={createBrowserRouter(routes)} />
    </QueryClientProvider>
  </StrictMode>,
);
