import { SessionView } from '../transcript/SessionView';
import { Button } from '../ui/Button';
import { Modal } from '../ui/Dialog';
import { Icon } from '../ui/Icon';
import { Link } from '../ui/Link';
import { TaskFrame } from './TaskFrame';
import { useTask } from './feed';
import { conversationKey, useLeadingSession } from './sessions';

function LeadingConversation() {
  const { task } = useTask();
  const session = useLeadingSession(task);
  return <SessionView key={conversationKey(task, session)} session={session} />;
}

export function TaskPreview({ id, onClose }: { id: string; onClose: () => void }) {
  const controls = (
    <>
      <Link
        href={`/tasks/${id}`}
        class="button quiet square"
        aria-label="Open task"
        title="Open task"
      >
        <Icon name="expand" />
      </Link>
      <Button look="quiet" icon="close" label="Close preview" onClick={onClose} />
    </>
  );
  return (
    <Modal label="Task preview" look="panel" onClose={onClose}>
      <div class="task" tabIndex={-1} autofocus>
        <TaskFrame id={id} after={controls}>
          <LeadingConversation />
        </TaskFrame>
      </div>
    </Modal>
  );
}
