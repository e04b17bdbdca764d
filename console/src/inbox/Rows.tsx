import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import type { KeyboardEvent, ReactNode } from "react";
import { Link } from "react-router";
import { Button } from "../ui/Button";
import { plain } from "../ui/format";
import { Time } from "../ui/Time";

export const pageSize = 50;

function moveFocus(event: KeyboardEvent) {
  const row = (event.target as Element).closest("li");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  const like = next?.querySelector<HTMLElement>((event.target as Element).tagName);
  if (like) event.preventDefault();
  like?.focus();
}

/** A list in which the arrow keys move from row to row. */
export function Rows({ list, children }: { list: UseInfiniteQueryResult; children: ReactNode }) {
  return (
    <ul className="rows" onKeyDown={moveFocus}>
      {children}
      {list.hasNextPage && (
        <li className="rows-more">
          <Button disabled={list.isFetchingNextPage} onClick={() => void list.fetchNextPage()}>
            Show more
          </Button>
        </li>
      )}
    </ul>
  );
}

interface RowProps {
  to: string;
  current: boolean;
  title: string;
  facts: string;
  at: string;
  before?: ReactNode;
  mark?: ReactNode;
}

export function Row({ to, current, title, facts, at, before, mark }: RowProps) {
  return (
    <li className="row" aria-current={current}>
      {before}
      <Link to={to}>
        <strong className="clip">{plain(title)}</strong>
        <Time at={at} />
        <span className="clip muted">{facts}</span>
        {mark}
      </Link>
    </li>
  );
}
