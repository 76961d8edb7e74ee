import type { PluginView } from '@schema';

import { call } from '../api/client';
import { useCatalog } from '../state/catalog';
import { TextField, type Values } from '../ui/Form';
import { Empty } from '../ui/Note';
import { Heading, Row } from '../ui/Rows';
import { Add, Edit, Remove } from './parts';

function Fields({ view }: { view?: PluginView }) {
  return (
    <>
      <TextField label="Name" name="name" defaultValue={view?.name} required autofocus />
      <TextField
        label="URL"
        hint="The page gets the task's id as ?task_id=, and never a token."
        name="url"
        type="url"
        defaultValue={view?.url}
        required
      />
    </>
  );
}

function read(values: Values) {
  return { name: values.text('name'), url: values.text('url') };
}

export function PluginViews() {
  const { views, can } = useCatalog();
  const editable = can('update_plugin_view');
  return (
    <>
      <Heading title="Plugin views" about="Pages of your own, as tabs of every task.">
        {editable && (
          <Add noun="view" onSubmit={(values) => call('create_plugin_view', read(values))}>
            <Fields />
          </Add>
        )}
      </Heading>
      {views.length === 0 && (
        <Empty icon="expand" title="No plugin views yet">
          <p>
            The operator can add any web page, such as a task's test results or its preview site.
          </p>
        </Empty>
      )}
      <ul class="rows">
        {views.map((view) => (
          <Row key={view.id} name={view.name} about={<code>{view.url}</code>}>
            {editable && (
              <>
                <Edit
                  name={view.name}
                  onSubmit={(values) =>
                    call('update_plugin_view', { id: view.id, ...read(values) })
                  }
                >
                  <Fields view={view} />
                </Edit>
                <Remove
                  name={view.name}
                  onSubmit={() => call('delete_plugin_view', { id: view.id })}
                >
                  <p>Its tab goes from every task.</p>
                </Remove>
              </>
            )}
          </Row>
        ))}
      </ul>
    </>
  );
}
