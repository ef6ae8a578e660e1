// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "clang.h"

using namespace clang;
using llvm::ErrorOr;
using llvm::MemoryBuffer;
namespace vfs = llvm::vfs;

namespace
{

/* A file whose text has been read already, so that the job and clang see the same. */
class loaded_file : public vfs::File
{
	vfs::Status file_status;
	std::unique_ptr<MemoryBuffer> text;

      public:
	loaded_file(vfs::Status status, std::unique_ptr<MemoryBuffer> text)
	    : file_status(vfs::Status::copyWithNewSize(status, text->getBufferSize())),
	      text(std::move(text))
	{
	}

	ErrorOr<vfs::Status> status() override
	{
		return file_status;
	}

	ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &name, int64_t, bool,
							 bool) override
	{
		return MemoryBuffer::getMemBufferCopy(text->getBuffer(), name);
	}

	std::error_code close() override
	{
		return {};
	}
};

class watched_files : public vfs::ProxyFileSystem
{
	clang_job &job;

	std::error_code missed(const Twine &path, std::error_code error)
	{
		if (error == std::errc::no_such_file_or_directory ||
		    error == std::errc::not_a_directory)
			job.on_lookup(&job, { path.str().c_str() });
		else
			job.unrepeatable = true;
		return error;
	}

      public:
	explicit watched_files(clang_job &job) : ProxyFileSystem(vfs::getRealFileSystem()), job(job)
	{
	}

	/* clang looks for a folder before it looks for a file in it. */
	ErrorOr<vfs::Status> status(const Twine &path) override
	{
		auto status = ProxyFileSystem::status(path);

		return status ? status : missed(path, status.getError());
	}

	ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override
	{
		auto file = ProxyFileSystem::openFileForRead(path);
		if (!file)
			return missed(path, file.getError());
		auto status = (*file)->status();
		auto text = (*file)->getBuffer(path);
		if (!status || !text)
			return missed(path, status ? text.getError() : status.getError());

		job.on_lookup(&job, { path.str().c_str(), (*text)->getBufferStart(),
				      (*text)->getBufferSize() });
		return std::make_unique<loaded_file>(*status, std::move(*text));
	}
};

class watched_directives : public PPCallbacks
{
	clang_job &job;

      public:
	explicit watched_directives(clang_job &job) : job(job)
	{
	}

	void MacroExpands(const Token &token, const MacroDefinition &, SourceRange,
			  const MacroArgs *) override
	{
		StringRef name = token.getIdentifierInfo()->getName();

		job.unrepeatable |=
			name == "__DATE__" || name == "__TIME__" || name == "__TIMESTAMP__";
	}

	void InclusionDirective(SourceLocation, const Token &, StringRef name, bool,
				CharSourceRange, OptionalFileEntryRef, StringRef, StringRef,
				const Module *, bool, SrcMgr::CharacteristicKind) override
	{
		job.on_include(&job, name.str().c_str());
	}
};

/* clang's own action for this would link in all of LLVM's back ends and passes. */
class emit_ir : public ASTFrontendAction
{
	clang_job &job;
	llvm::LLVMContext &context;
	CodeGenerator *generator = nullptr;

	std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
						       StringRef name) override
	{
		auto consumer = CreateLLVMCodeGen(compiler, name, context);

		compiler.getPreprocessor().addPPCallbacks(
			std::make_unique<watched_directives>(job));
		generator = consumer.get();
		return consumer;
	}

	void EndSourceFileAction() override
	{
		module = generator->ReleaseModule();
	}

      public:
	std::unique_ptr<llvm::Module> module;

	emit_ir(clang_job &job, llvm::LLVMContext &context) : job(job), context(context)
	{
	}
};

} // namespace

/* As everywhere in svmdev-cc, nothing is freed. */
LLVMModuleRef clang_compile(clang_job *job, LLVMContextRef context)
{
	auto &log = *new llvm::raw_string_ostream(*new std::string);
	auto &compiler = *new CompilerInstance;
	auto &action = *new emit_ir(*job, *llvm::unwrap(context));
	DiagnosticOptions plain;
	DiagnosticsEngine for_args(DiagnosticIDs::create(), plain,
				   new TextDiagnosticPrinter(log, plain));
	bool done = CompilerInvocation::CreateFromArgs(compiler.getInvocation(),
						       { job->args, job->arg_count }, for_args);

	for (const clang_file *file : llvm::ArrayRef(job->files, job->file_count))
		compiler.getPreprocessorOpts()
			.addRemappedFile(file->name,
					 MemoryBuffer::getMemBuffer({ file->text, file->size },
								    file->name)
						 .release());
	compiler.setVirtualFileSystem(llvm::makeIntrusiveRefCnt<watched_files>(*job));
	compiler.createDiagnostics(new TextDiagnosticPrinter(log, compiler.getDiagnosticOpts()));
	compiler.setVerboseOutputStream(log);
	done = done && compiler.ExecuteAction(action);
	job->log = log.str().c_str();
	/* NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): see above. */
	return done ? llvm::wrap(action.module.release()) : nullptr;
}
