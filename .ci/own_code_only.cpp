// A plugin that keeps clang-tidy's checks out of other projects' headers. clang-tidy drops what it
// finds in them, but only after it has spent most of its time there.
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

namespace {

using clang::Decl;

bool is_own(const Decl& declaration) {
  const auto& sources = declaration.getASTContext().getSourceManager();
  const auto place = sources.getExpansionLoc(declaration.getLocation());
  return place.isValid() && !sources.isInSystemHeader(place);
}

void collect_own(const clang::DeclContext& context, std::vector<Decl*>& own) {
  for (Decl* declaration : context.decls()) {
    if (is_own(*declaration)) {
      own.push_back(declaration);
    } else if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
      collect_own(*llvm::cast<clang::DeclContext>(declaration), own);
    } else if (const auto* foreign = llvm::dyn_cast<clang::ClassTemplateDecl>(declaration);
               foreign != nullptr && foreign->isCanonicalDecl()) {
      // The instances of our partial specializations, as of fmt::formatter, hang on their template.
      for (auto* instance : foreign->specializations()) {
        if (!instance->isExplicitSpecialization() && is_own(*instance)) {
          own.push_back(instance);
        }
      }
    }
  }
}

struct Narrower : clang::ASTConsumer {
  void HandleTranslationUnit(clang::ASTContext& context) override {
    std::vector<Decl*> own;
    collect_own(*context.getTranslationUnitDecl(), own);
    context.setTraversalScope(own);
  }
};

struct OwnCodeOnly : clang::PluginASTAction {
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance&,
                                                        llvm::StringRef) override {
    return std::make_unique<Narrower>();
  }
  bool ParseArgs(const clang::CompilerInstance&, const std::vector<std::string>&) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const clang::FrontendPluginRegistry::Add<OwnCodeOnly> registration("own-code-only", "");

} // namespace
