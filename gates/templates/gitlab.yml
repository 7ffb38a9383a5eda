# diffmut init wrote this file, and replaces it. Delete this line to keep your own edits.
<%- if jobs.shards == 1 %>
# `diffmut init gitlab --shards 4` spreads the mutants over four machines.
<%- endif %>
<%- macro prepare() %>
    <%- for setup in jobs.setups %>
    <%- if !setup.commands.is_empty() %>
    - |
      [[ setup.commands.join("\n")|indent(6) ]]
    <%- endif %>
    <%- else %>
    # Install what your tests need here.
    <%- endfor %>
<%- endmacro %>
.diffmut:
  image: [[ jobs.image() ]]
  variables:
    GIT_DEPTH: "0"
  rules:
  <%- if merge_requests %>
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  <%- else %>
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH
  <%- endif %>
  before_script:
    - |
    <%- if let Some(command) = jobs.install %>
      [[ command|indent(6) ]]
    <%- else %>
      curl -fsSL "${DIFFMUT_URL:?set this CI/CD variable to the URL of a diffmut release archive}" |
        tar -xz -C /usr/local/bin diffmut
    <%- endif %>
    <%- if !merge_requests %>
    - git fetch origin "+$CI_DEFAULT_BRANCH:refs/remotes/origin/$CI_DEFAULT_BRANCH"
    <%- endif %>
<% if jobs.shards > 1 %>
diffmut-shard:
  extends: .diffmut
  parallel: [[ jobs.shards ]]
  # The merge runs even if a shard breaks, and then says which is missing.
  allow_failure: true
  script:
    <%- call prepare() %><% endcall %>
    # No shard passes alone, so this job only has to leave its evidence.
    - |
      evidence=diffmut-shard-$CI_NODE_INDEX.json
      diffmut --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --format json >"$evidence" || test -s "$evidence"
  artifacts:
    paths: [diffmut-shard-*.json]
    expire_in: 1 week

diffmut:
  extends: .diffmut
  needs: [diffmut-shard]
  script:
    - diffmut merge diffmut-shard-*.json
<%- else %>
diffmut:
  extends: .diffmut
  script:
    <%- call prepare() %><% endcall %>
    - diffmut
<%- endif %>
  after_script:
    - diffmut report --save
  artifacts:
    when: always
    paths: [ [[- jobs.in_reports("") -]] ]
    reports:
      codequality: [[ jobs.in_reports(Format::Gitlab.file_name()) ]]
      junit: [[ jobs.in_reports(Format::Junit.file_name()) ]]
