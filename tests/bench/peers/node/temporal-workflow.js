import { proxyLocalActivities } from '@temporalio/workflow';

const { enterProgress, runAgent, enterReview } = proxyLocalActivities({
  startToCloseTimeout: '1 minute',
});

export async function launch(task) {
  await enterProgress(task);
  await enterReview({ id: task.id, text: await runAgent(task.text) });
}
