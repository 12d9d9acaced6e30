// Stands in for the person at the keyboard. `../code` gives it the prompts and awaits its report.
const { setTimeout: sleep } = require("node:timers/promises")
const vscode = require("vscode")

const MODEL = { vendor: "customendpoint" }
const run = vscode.commands.executeCommand

async function typePrompts() {
  // code-server ships with the chat off, and Copilot starts only when this setting changes.
  await vscode.workspace.getConfiguration("chat").update("disableAIFeatures", false, true)
  while (!(await vscode.lm.selectChatModels(MODEL)).length) await sleep(250)
  for (const query of JSON.parse(process.env.TYPIST_PROMPTS)) {
    const request = { query, mode: "agent", modelSelector: MODEL, blockOnResponse: true }
    await run("workbench.action.chat.open", request)
  }
  await run("workbench.action.chat.newChat") // a chat is saved when it is left
  await sleep(3000)
}

exports.activate = () => {
  typePrompts()
    .then(() => "", (error) => error.stack)
    .then((body) => fetch(process.env.TYPIST_REPORTS_TO, { method: "POST", body }))
}
