import { ExternalLink } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "react-router";
import { path } from "../api/http";

export const runRoute = (id: string) => path`/runs/${id}`;
export const approvalRoute = (id: string) => path`/inbox?open=${id}`;
export const requestRoute = (run: string) => path`/inbox?box=mine&open=${run}`;
export const designerRoute = (workflow: string) => path`/designer/${workflow}`;

/** The name that ends the route. The router's own parameters are decoded twice, which turns `%2F` in a name into `/`. */
export function useNameInRoute(): string {
  return decodeURIComponent(useLocation().pathname.split("/").findLast(Boolean) ?? "");
}

/** A queue of Stride's, in the queue monitor. */
export const monitorUrl = (queue: string) => path`/asynq/queues/stride.${queue}`;

export function RunLink({ id }: { id: string }) {
  return (
    <Link className="mono" to={runRoute(id)}>
      {id}
    </Link>
  );
}

export function OutsideLink({ href, children }: { href: string; children: ReactNode }) {
  return (
    <a className="outside" href={href} target="_blank" rel="noreferrer">
      {children}
      <ExternalLink />
    </a>
  );
}
