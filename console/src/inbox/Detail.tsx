import { useEffect, useRef, type ReactNode } from "react";
import { Link } from "react-router";
import { plain } from "../ui/format";
import { runRoute } from "../ui/links";

interface Props {
  title: string;
  run: string;
  badge: ReactNode;
  kicker: string;
  facts: ReactNode;
  actions: ReactNode;
  children: ReactNode;
}

/** The frame of an open request. It takes the focus, so that Tab leads to its buttons and not down the list. */
export function Detail({ title, run, badge, kicker, facts, actions, children }: Props) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus(), []);
  return (
    <article className="detail">
      <div className="detail-body">
        <header>
          <p className="detail-kicker">
            <span className="clip muted">{kicker}</span> {badge}
          </p>
          <h2 className="text" ref={heading} tabIndex={-1}>
            {plain(title)}
          </h2>
          <p className="muted">
            {facts} · <Link to={runRoute(run)}>Full history</Link>
          </p>
        </header>
        {children}
      </div>
      {actions && <footer>{actions}</footer>}
    </article>
  );
}
