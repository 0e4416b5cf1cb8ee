/** Reads JSON, and turns Rust's `snake_case` keys into `camelCase`. */
export function parse<T>(json: string): T {
  const camel = (key: string) => key.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  return JSON.parse(json, (_, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).map(([key, field]) => [camel(key), field]))
      : value,
  );
}
