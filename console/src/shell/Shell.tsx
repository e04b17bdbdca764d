import "./shell.css";
import { useMutation } from "@tanstack/react-query";
import { Activity, Compass, Inbox, ListTree, Lock, LogOut, Workflow, type LucideIcon } from "lucide-react";
import { lazy, type ReactNode } from "react";
import { Link, Navigate, NavLink, Outlet, Route, Routes, useLocation } from "react-router";
import type { Ability } from "../api/types";
import { WorkflowsPage } from "../designer/WorkflowsPage";
import { InboxPage } from "../inbox/InboxPage";
import { RunsPage } from "../runs/RunsPage";
import { IconButton } from "../ui/Button";
import { joinFacts } from "../ui/format";
import { Avatar } from "../ui/layout";
import { Empty, ErrorNotice } from "../ui/states";
import { Toaster } from "../ui/toast";
import { Boundary } from "./Boundary";
import logo from "./logo.svg";
import { logOut, useCan, useUser } from "./session";
import { ThemeButton } from "./ThemeButton";

const RunPage = lazy(() => import("../runs/RunPage"));
const OperationsPage = lazy(() => import("../operations/OperationsPage"));
const DesignerPage = lazy(() => import("../designer/DesignerPage"));

const areas: { to: string; name: string; icon: LucideIcon; needs?: Ability }[] = [
  { to: "/inbox", name: "Inbox", icon: Inbox, needs: "decide" },
  { to: "/runs", name: "Runs", icon: ListTree },
  { to: "/operations", name: "Operations", icon: Activity, needs: "observe" },
  { to: "/designer", name: "Designer", icon: Workflow, needs: "design" },
];

export function Shell() {
  const home = <Navigate to={useCan("decide") ? "/inbox" : "/runs"} replace />;
  return (
    <div className="shell">
      <TopBar />
      <main>
        <Boundary key={useLocation().pathname}>
          <Routes>
            <Route index element={home} />
            <Route path=":unknown" element={home} />
            <Route path="inbox" element={<InboxPage />} />
            <Route path="runs" element={<RunsPage />} />
            <Route path="runs/:id" element={<RunPage />} />
            <Route path="operations" element={<Only for="observe" />}>
              <Route index element={<OperationsPage />} />
            </Route>
            <Route path="designer" element={<Only for="design" />}>
              <Route index element={<WorkflowsPage />} />
              <Route path=":name" element={<DesignerPage />} />
            </Route>
            <Route path="*" element={<DeadEnd icon={Compass} title="There is no such page" />} />
          </Routes>
        </Boundary>
      </main>
      <Toaster />
    </div>
  );
}

function TopBar() {
  const user = useUser();
  const logout = useMutation({ mutationFn: logOut });
  return (
    <header className="top-bar">
      <Link className="brand" to="/">
        <img src={logo} alt="" width={24} height={24} /> Stride
      </Link>
      <nav aria-label="Areas">
        {areas
          .filter(({ needs }) => !needs || user.can.includes(needs))
          .map(({ to, name, icon: Icon }) => (
            <NavLink key={to} to={to}>
              <Icon /> {name}
            </NavLink>
          ))}
      </nav>
      <ErrorNotice error={logout.error} />
      <span className="whoami" title={joinFacts(user.role, ...user.groups)}>
        <Avatar name={user.name} /> <span className="clip">{user.name}</span>
      </span>
      <ThemeButton />
      <IconButton icon={LogOut} label="Log out" onClick={() => logout.mutate()} />
    </header>
  );
}

function Only({ for: ability }: { for: Ability }): ReactNode {
  return useCan(ability) ? <Outlet /> : <DeadEnd icon={Lock} title="You do not have access to this page" />;
}

function DeadEnd(props: { icon: LucideIcon; title: string }) {
  return (
    <Empty {...props}>
      <Link className="button" to="/">
        Go to the start
      </Link>
    </Empty>
  );
}
