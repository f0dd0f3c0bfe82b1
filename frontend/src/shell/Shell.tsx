import "./shell.css";
import { onlineManager } from "@tanstack/react-query";
import { LogOut, Play, SunMoon, Unplug } from "lucide-react";
import { useSyncExternalStore } from "react";
import { Link, NavLink, Outlet, ScrollRestoration } from "react-router";
import { api, codeOf } from "../api/client";
import { Writing } from "../objectives/Generate";
import { IconButton } from "../ui/fields";
import logo from "../ui/logo.svg";
import { Loaded } from "../ui/states";
import { SignIn } from "./SignIn";
import { toggleTheme } from "./theme";

const subscribe = (changed: () => void) => onlineManager.subscribe(changed);

export function Shell() {
  const session = api.useQuery("get", "/api/session");
  const signOut = api.useMutation("delete", "/api/session", { onSuccess: () => location.reload() });
  const online = useSyncExternalStore(subscribe, () => onlineManager.isOnline());
  if (codeOf(session.error) === "unauthorized") return <SignIn />;
  return (
    <>
      <header className="top">
        <a className="skip" href="#page">
          Skip to the page
        </a>
        <Link to="/" className="brand">
          <img src={logo} alt="" width={22} height={22} /> GRAPE
        </Link>
        <nav aria-label="Sections">
          <NavLink to="/objectives">Objectives</NavLink>
          <NavLink to="/datasets">Datasets</NavLink>
          <NavLink to="/runs">Runs</NavLink>
          <NavLink to="/policies">Policies</NavLink>
        </nav>
        <div role="status" className="row push">
          {online ? (
            <Writing />
          ) : (
            <span className="badge warn">
              <Unplug /> The API can't be reached. Reconnecting…
            </span>
          )}
        </div>
        <Link to="/runs/new" className="button">
          <Play /> New run
        </Link>
        <IconButton label="Switch between light and dark" icon={SunMoon} onClick={toggleTheme} />
        <IconButton label="Sign out" icon={LogOut} onClick={() => signOut.mutate({})} />
      </header>
      <main id="page" className="page">
        <Loaded query={session}>{() => <Outlet />}</Loaded>
      </main>
      <ScrollRestoration />
    </>
  );
}
