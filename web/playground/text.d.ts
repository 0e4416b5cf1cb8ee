// The build turns these files into strings.

declare module "*.c" {
  const text: string;
  export default text;
}

declare module "*.isl" {
  const text: string;
  export default text;
}
