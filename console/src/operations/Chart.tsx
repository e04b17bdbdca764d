import { useState, type PointerEvent } from "react";
import type { Tone } from "../ui/Badge";
import { minuteOfDay, shortDateAndSecond } from "../ui/format";

interface Series {
  name: string;
  tone: Tone;
  values: number[];
}

interface Props {
  title: string;
  figure: string;
  caption: string;
  times: string[];
  series: Series[];
  format: (value: number) => string;
}

/** The least of 2, 4, 6, 8, 10, 20 and so on that holds a value, so that its half is round too. */
function ceilingOf(value: number) {
  const step = 2 * 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return Math.max(2, Math.ceil(value / step) * step);
}

export function Chart({ title, figure, caption, times, series, format }: Props) {
  const [pointed, setPointed] = useState<number>();
  const top = ceilingOf(Math.max(0, ...series.flatMap(({ values }) => values)));
  const last = Math.max(times.length - 1, 1);
  const line = (values: number[]) => values.map((value, i) => `${i},${100 - (100 * value) / top}`).join(" ");
  const pointedTime = pointed === undefined ? undefined : times[pointed];

  function point({ clientX, currentTarget }: PointerEvent) {
    const { left, width } = currentTarget.getBoundingClientRect();
    setPointed(Math.round(((clientX - left) / width) * last));
  }

  return (
    <section className="card chart" aria-label={title}>
      <h2>{title}</h2>
      <p>
        <strong className="chart-figure">{figure}</strong> <span className="muted">{caption}</span>
      </p>
      <div className="chart-plot">
        <div className="chart-scale">
          {[top, top / 2, 0].map((value) => (
            <span key={value}>{format(value)}</span>
          ))}
        </div>
        <svg
          viewBox={`0 0 ${last} 100`}
          preserveAspectRatio="none"
          role="img"
          aria-label={`${title} over time`}
          onPointerMove={point}
          onPointerLeave={() => setPointed(undefined)}
        >
          <path
            className="chart-grid"
            d={`M0,0H${last}M0,50H${last}M0,100H${last}${pointed === undefined ? "" : `M${pointed},0V100`}`}
          />
          {series.map(({ name, tone, values }) => (
            <g key={name} data-tone={tone}>
              <polygon points={`0,100 ${line(values)} ${last},100`} />
              <polyline points={line(values)} />
            </g>
          ))}
        </svg>
        <div className="chart-times">
          {[0, Math.floor(last / 2), last].map((i, place) => (
            <span key={place}>{times[i] && minuteOfDay(times[i])}</span>
          ))}
        </div>
      </div>
      <p className="chart-legend">
        {series.map(({ name, tone, values }) => (
          <span key={name} data-tone={tone}>
            {name} {pointed !== undefined && <strong>{format(values[pointed] ?? 0)}</strong>}
          </span>
        ))}
        {pointedTime && <time>{shortDateAndSecond(pointedTime)}</time>}
      </p>
    </section>
  );
}
