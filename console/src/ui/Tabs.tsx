import type { KeyboardEvent } from "react";

interface Props<T extends string> {
  label: string;
  tabs: Partial<Record<T, string>>;
  current: T;
  onChange: (tab: T) => void;
}

export function Tabs<T extends string>({ label, tabs, current, onChange }: Props<T>) {
  const names = Object.keys(tabs) as T[];
  function move(event: KeyboardEvent) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const next = (names.indexOf(current) + step + names.length) % names.length;
    const tab = event.currentTarget.children[next] as HTMLElement;
    tab.focus();
    tab.click();
  }
  return (
    <div className="tabs" role="tablist" aria-label={label} onKeyDown={move}>
      {names.map((name) => (
        <button
          key={name}
          type="button"
          role="tab"
          aria-selected={name === current}
          tabIndex={name === current ? 0 : -1}
          onClick={() => onChange(name)}
        >
          {tabs[name]}
        </button>
      ))}
    </div>
  );
}
