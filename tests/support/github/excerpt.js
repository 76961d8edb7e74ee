// Writes description.json: the part of GitHub's OpenAPI description that Slipway uses. The whole
// package unpacks to over 400 MB, which is why the excerpt is committed.
//
//   npm pack @octokit/openapi@24.0.0 && tar xzf octokit-openapi-24.0.0.tgz
//   node tests/support/github/excerpt.js package
import fs from 'node:fs';
import path from 'node:path';

const OPERATIONS = ['meta/root', 'pulls/list', 'pulls/get', 'pulls/create'];
const KEYWORDS = ['type', 'format', 'enum', 'nullable', 'required'];

const read = (name) => fs.readFileSync(path.join(process.argv[2], name), 'utf8');
const whole = JSON.parse(read('generated/api.github.com.json'));
const schemas = {};

const resolve = (node) =>
  node.$ref
    ? node.$ref
        .split('/')
        .slice(1)
        .reduce((part, key) => part[key], whole)
    : node;
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

function trim(schema) {
  if (schema.$ref) {
    const name = schema.$ref.split('/').pop();
    schemas[name] ??= trim(resolve(schema));
    return { $ref: name };
  }
  return {
    ...Object.fromEntries(KEYWORDS.map((keyword) => [keyword, schema[keyword]])),
    properties: schema.properties && mapValues(schema.properties, trim),
    items: schema.items && trim(schema.items),
    allOf: schema.allOf?.map(trim),
    oneOf: schema.oneOf?.map(trim),
  };
}

function trimBody(message) {
  const schema = message && resolve(message).content?.['application/json']?.schema;
  return schema ? trim(schema) : null;
}

const operations = {};
for (const [route, methods] of Object.entries(whole.paths)) {
  for (const [method, operation] of Object.entries(methods)) {
    if (OPERATIONS.includes(operation.operationId)) {
      const inQuery = (operation.parameters ?? []).map(resolve).filter((one) => one.in === 'query');
      operations[operation.operationId] = {
        method: method.toUpperCase(),
        route,
        query: Object.fromEntries(inQuery.map((one) => [one.name, trim(one.schema)])),
        body: trimBody(operation.requestBody),
        replies: mapValues(operation.responses, trimBody),
      };
    }
  }
}

const { name, version } = JSON.parse(read('package.json'));
const entries = (object) =>
  Object.entries(object)
    .map(([key, value]) => `    "${key}": ${JSON.stringify(value)}`)
    .join(',\n');
const text = `{
  "source": "${name}@${version}, cut down by excerpt.js",
  "license": ${JSON.stringify(read('LICENSE'))},
  "operations": {\n${entries(operations)}\n  },
  "schemas": {\n${entries(schemas)}\n  }
}\n`;
fs.writeFileSync(new URL('description.json', import.meta.url), text);
