// The chart library, which the page embeds as a script of its own.
declare const Dygraph: new (holder: HTMLElement, rows: unknown[], options: object) => unknown;
