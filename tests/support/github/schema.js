// Checks values against GitHub's OpenAPI description, and fills in what it requires.
import fs from 'node:fs';

const description = JSON.parse(fs.readFileSync(new URL('description.json', import.meta.url)));

export const OPERATIONS = description.operations;

const TYPES = {
  string: (value) => typeof value === 'string',
  integer: Number.isInteger,
  boolean: (value) => typeof value === 'boolean',
  array: Array.isArray,
  object: (value) => typeof value === 'object' && !Array.isArray(value),
};
const FORMATS = { uri: /^[a-z]+:\S+$/, 'date-time': /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/ };
const FILLERS = {
  uri: 'https://github.invalid/',
  'date-time': '2026-01-01T00:00:00Z',
  string: '',
  integer: 1,
  boolean: false,
  array: [],
};

const resolve = (schema) => (schema.$ref ? description.schemas[schema.$ref] : schema);

/** Stricter than OpenAPI in one way: a field that the description lacks is a violation. */
export function* violations(given, value, where = '$') {
  const schema = resolve(given);
  if (value === null && schema.nullable) {
    return;
  }
  for (const part of schema.allOf ?? []) {
    yield* violations(part, value, where);
  }
  if (schema.oneOf?.every((choice) => !violations(choice, value).next().done)) {
    yield `${where} fits none of its forms`;
  }
  if (schema.type && (value === null || !TYPES[schema.type](value))) {
    yield `${where} is no ${schema.type}`;
    return;
  }
  if (schema.enum?.includes(value) === false || FORMATS[schema.format]?.test(value) === false) {
    yield `${where} cannot be ${value}`;
  }
  for (const name of schema.required?.filter((one) => value[one] === undefined) ?? []) {
    yield `${where}.${name} is missing`;
  }
  for (const [name, part] of schema.properties || schema.items ? Object.entries(value) : []) {
    const partSchema = schema.items ?? schema.properties[name];
    yield* partSchema
      ? violations(partSchema, part, `${where}.${name}`)
      : [`${where}.${name} is not in the description`];
  }
}

/** `value`, with a filler for each required field that it lacks. */
export function complete(given, value) {
  const schema = resolve(given);
  if (value === null || (value === undefined && schema.nullable)) {
    return null;
  }
  if (schema.items && value) {
    return value.map((item) => complete(schema.items, item));
  }
  if (schema.type !== 'object') {
    return value ?? schema.enum?.[0] ?? FILLERS[schema.format] ?? FILLERS[schema.type];
  }
  const names = new Set([...(schema.required ?? []), ...Object.keys(value ?? {})]);
  const field = (name) => complete(schema.properties?.[name] ?? {}, value?.[name]);
  return Object.fromEntries([...names].map((name) => [name, field(name)]));
}
