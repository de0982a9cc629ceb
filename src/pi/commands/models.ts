import type { Api, Model } from "@earendil-works/pi-ai";
import { type ExtensionContext, resolveCliModel } from "@earendil-works/pi-coding-agent";
import { modelRuntimeOf } from "../host/internals.ts";

async function withCredentials({ modelRegistry }: ExtensionContext, model: Model<Api>): Promise<Model<Api>> {
  if (modelRegistry.hasConfiguredAuth(model) || (await modelRegistry.getProviderAuth(model.provider))) return model;
  throw new Error(
    `There is no API key for the model ${model.provider}/${model.id}. Use /login, or set the provider's key.`,
  );
}

export async function sessionModel(ctx: ExtensionContext): Promise<Model<Api>> {
  if (ctx.model && ctx.model.provider !== "unknown") return withCredentials(ctx, ctx.model);
  throw new Error("There is no model to work on a goal. Use /login and /model, or pass --model.");
}

/** `id` is read as pi reads --model, but a model that pi does not list is an error now and not at the first claim. */
export async function reviewerModel(ctx: ExtensionContext, id: string | undefined): Promise<Model<Api>> {
  if (id === undefined) return sessionModel(ctx);
  const { model, error } = resolveCliModel({ cliModel: id, modelRuntime: modelRuntimeOf(ctx) });
  if (model && ctx.modelRegistry.find(model.provider, model.id)) return withCredentials(ctx, model);
  throw new Error(`The audit model "${id}" cannot be used. ${error ?? "pi --list-models shows the models."}`);
}
