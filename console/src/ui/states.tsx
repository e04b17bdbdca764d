import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, CircleCheck, CloudOff, Info, SearchX, TriangleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { hasStatus } from "../api/http";
import type { Tone } from "./Badge";
import { Button } from "./Button";

export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <span className="empty-icon">
        <Icon />
      </span>
      <h3>{title}</h3>
      {children}
    </div>
  );
}

export function Loading() {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

const noticeIcons = { neutral: Info, info: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }) {
  const Icon = noticeIcons[tone];
  return (
    <div className="notice" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

export function ErrorNotice({ error }: { error: Error | null }) {
  return (
    error && (
      <Notice tone="bad">
        <p className="sentence">{error.message}</p>
      </Notice>
    )
  );
}

interface Props<T> {
  query: Pick<UseQueryResult<T>, "data" | "error"> & { refetch: () => Promise<unknown> };
  children: (data: T) => ReactNode;
}

/** A query's data, or else its loading or error state. Data that cannot be refreshed stays, with a warning. */
export function Loaded<T>({ query: { data, error, refetch }, children }: Props<T>) {
  if (hasStatus(error, 404)) {
    return (
      <Empty icon={SearchX} title="Not found">
        <p>It does not exist, or it is not yours to see.</p>
      </Empty>
    );
  }
  if (data !== undefined) {
    return (
      <>
        {error && <Notice tone="warn">This may be out of date. {error.message}</Notice>}
        {children(data)}
      </>
    );
  }
  if (!error) return <Loading />;
  return (
    <Empty icon={CloudOff} title="This could not be loaded">
      <p role="alert">{error.message}</p>
      <Button onClick={() => void refetch()}>Try again</Button>
    </Empty>
  );
}
