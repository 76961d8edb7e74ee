// Turns the OpenAPI document into TypeScript: its types, and the route of each operation.

// A reply leaves out empty text, so no text field is required. These never are empty.
const NEVER_EMPTY = ['id', 'name', 'stamp', 'option_id'];

function typeOf(schema) {
  if (schema.$ref) {
    return schema.$ref.split('/').pop();
  }
  // The other choice is null, which the app sends only to clear a field.
  if (schema.anyOf) {
    return typeOf(schema.anyOf[0]);
  }
  if (schema.enum) {
    return schema.enum.map((value) => `'${value}'`).join(' | ');
  }
  switch (schema.type) {
    case 'array':
      return `Array<${typeOf(schema.items)}>`;
    case 'object':
      return schema.properties
        ? `{ ${fieldsOf(schema.properties, schema.required).join(' ')} }`
        : `Record<string, ${typeOf(schema.additionalProperties)}>`;
    case 'integer':
      return 'number';
    default:
      return schema.type;
  }
}

function fieldsOf(properties, required, optionalSuffix = '') {
  return Object.entries(properties).map(([name, schema]) => {
    const comment = schema.description
      ? `/** ${schema.description.replaceAll('*/', '* /')} */ `
      : '';
    return required.includes(name)
      ? `${comment}${name}: ${typeOf(schema)};`
      : `${comment}${name}?: ${typeOf(schema)}${optionalSuffix};`;
  });
}

function declare([name, schema]) {
  const required = [...schema.required, ...(name.endsWith('Request') ? [] : NEVER_EMPTY)];
  return `export interface ${name} {\n  ${fieldsOf(schema.properties, required).join('\n  ')}\n}`;
}

function requestOf({ method, parameters, requestBody }) {
  const body = requestBody?.content['application/json']?.schema ?? {};
  const properties = Object.fromEntries(parameters.map(({ name, schema }) => [name, schema]));
  const required = parameters.filter((one) => one.required).map((one) => one.name);
  const fields = fieldsOf(
    { ...properties, ...body.properties },
    [...required, ...(body.required ?? [])],
    method === 'PATCH' ? ' | null' : '',
  );
  return `{ ${fields.join(' ')} }`;
}

function resultOf({ responses }) {
  const schema = Object.values(responses)[0].content['application/json']?.schema;
  return schema ? typeOf(schema) : 'never';
}

export function generateSchema(document) {
  const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, one]) => ({
      ...one,
      path,
      method: method.toUpperCase(),
    })),
  );
  const signatures = operations.map(
    (one) => `  ${one.operationId}: { request: ${requestOf(one)}; result: ${resultOf(one)} };`,
  );
  const routes = operations.map((one) => {
    const inWorkspace = /\bworkspace_id\?:/.test(requestOf(one));
    return `  ${one.operationId}: ['${one.method}', '${one.path}', ${inWorkspace}],`;
  });
  return [
    '// Generated from the OpenAPI document by tools/schema.js.',
    ...Object.entries(document.components.schemas).map(declare),
    `export interface Operations {\n${signatures.join('\n')}\n}`,
    'type Route = [method: string, path: string, takesWorkspace: boolean];',
    `export const ROUTES: Record<keyof Operations, Route> = {\n${routes.join('\n')}\n};\n`,
  ].join('\n\n');
}
