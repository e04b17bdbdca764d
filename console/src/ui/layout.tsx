import type { ReactNode } from "react";

export function PageHeader({ title, about, children }: { title: string; about?: ReactNode; children?: ReactNode }) {
  return (
    <header className="page-header">
      <title>{`${title} · Stride`}</title>
      <div>
        <h1>{title}</h1>
        {about && <p className="muted">{about}</p>}
      </div>
      <div className="actions">{children}</div>
    </header>
  );
}

export function Card({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="section">
      <h3>{title}</h3>
      {children}
    </section>
  );
}

export function Avatar({ name }: { name: string }) {
  return (
    <span className="avatar" aria-hidden>
      {Array.from(name)[0]?.toUpperCase()}
    </span>
  );
}

export interface Column<T> {
  title: string;
  cell: (row: T) => ReactNode;
  numeric?: boolean;
  /** It is left out on a phone. */
  minor?: boolean;
}

export function Table<T>({ columns, rows, keyOf }: { columns: Column<T>[]; rows: T[]; keyOf: (row: T) => string }) {
  return (
    <div className="table">
      <table>
        <thead>
          <tr>
            {columns.map(({ title, numeric, minor }) => (
              <th key={title} data-numeric={numeric} data-minor={minor}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(({ title, numeric, minor, cell }) => (
                <td key={title} data-numeric={numeric} data-minor={minor}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
