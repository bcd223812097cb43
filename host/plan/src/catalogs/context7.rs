use std::path::Path;

use indexmap::IndexMap;

use crate::input::{Node, Object, Source, read_json};
use crate::{
    Agent, Context7, Context7Library, Context7Request, Context7Source, Diagnostics, Lane, text,
};

const NONE: &str = "none";

/// The Context7 bundles, and the one that a lane's agents get if they name none.
#[derive(Debug)]
pub(crate) struct Context7Index {
    pub(crate) bundles: IndexMap<String, Bundle>,
    fallback: (String, Context7Source),
    hash: String,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Bundle {
    description: Option<String>,
    libraries: Vec<Context7Library>,
}

impl Context7Index {
    /// A missing index holds only the bundle `none`.
    pub(crate) fn read(root: &Path, lane: &Lane) -> Result<(Self, Diagnostics), Diagnostics> {
        let path = &lane.paths.context7_index;
        let source = match root.join(path).exists() {
            true => Source::read(root, path, "R4")?,
            false => Source::new(path, "{}"),
        };
        let hash = source.hash.clone();
        read_json(source, "R4", |index| {
            let entries = index.members_of("bundles").into_iter();
            let mut bundles: IndexMap<_, _> =
                entries.filter_map(|(id, node)| Some((id, bundle(&node.object()?)))).collect();
            bundles.entry(NONE.into()).or_default();
            let known = |node: &Node<'_>| match node.text()? {
                id if bundles.contains_key(&id) => Some(id),
                id => node.field.reject(
                    &format!("names no bundle: `{id}`"),
                    &text::suggest(&id, bundles.keys()),
                ),
            };
            let default = index.get("defaultBundle").and_then(|node| known(&node));
            let mut fallback = (default.unwrap_or_else(|| NONE.into()), Context7Source::Default);
            for (name, node) in index.members_of("laneDefaults") {
                if let Some(id) = known(&node).filter(|_| name == lane.name) {
                    fallback = (id, Context7Source::Lane);
                }
            }
            Self { bundles, fallback, hash }
        })
    }

    /// An agent's selection. A bundle that is not in the index has no libraries.
    pub(crate) fn resolve(&self, agent: &Agent, defaults: Option<&Context7Request>) -> Context7 {
        let requests = [
            (agent.context7_config.as_ref(), Context7Source::Agent),
            (defaults, Context7Source::Wave),
        ];
        let first = |pick: fn(&Context7Request) -> &Option<String>| {
            requests.iter().find_map(|&(request, source)| Some((pick(request?).clone()?, source)))
        };
        let (bundle_id, bundle_source) =
            first(|request| &request.bundle).unwrap_or_else(|| self.fallback.clone());
        let (query, query_source) = match first(|request| &request.query) {
            _ if bundle_id == NONE => (String::new(), Context7Source::None),
            Some(written) => written,
            None => (derive_query(agent), Context7Source::Derived),
        };
        let Bundle { description, libraries } =
            self.bundles.get(&bundle_id).cloned().unwrap_or_default();
        let index_hash = self.hash.clone();
        Context7 {
            bundle_id,
            description,
            libraries,
            query,
            bundle_source,
            query_source,
            index_hash,
        }
    }
}

fn bundle(object: &Object<'_>) -> Bundle {
    let libraries = object.list("libraries", |node| {
        let [library_id, library_name, query_hint] = {
            let library = node.object()?;
            ["libraryId", "libraryName", "queryHint"].map(|key| library.text(key))
        };
        if library_id.is_none() && library_name.is_none() {
            return node.field.reject("names no library", "add \"libraryId\" or \"libraryName\"");
        }
        Some(Context7Library { library_id, library_name, query_hint })
    });
    Bundle { description: object.text("description"), libraries }
}

fn derive_query(agent: &Agent) -> String {
    let is_label = |line| {
        ["File ownership", "Validation", "Output"]
            .iter()
            .any(|label| text::after_words(line, label).is_some())
    };
    let lines = agent.prompt_overlay.lines().map(str::trim);
    let lines: Vec<_> = lines.filter(|line| !line.is_empty() && !is_label(line)).take(6).collect();
    match lines.is_empty() {
        true => text::clip(&text::collapse(&agent.title), 120),
        false => text::clip(&text::collapse(&lines.join(" ")), 260),
    }
}
