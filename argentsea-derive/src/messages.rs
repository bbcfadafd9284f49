//! `#[messages]`: a grain's methods as messages, their handlers and a typed handle.

use heck::ToUpperCamelCase;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Error, FnArg, GenericArgument, Ident, ImplItem, ImplItemFn, ItemImpl, LitStr, Pat,
    PathArguments, PathSegment, Result, ReturnType, Type, parse_quote,
};

/// A `GrainRef` or the grain has these already, and would hide the message's method.
const TAKEN: [&str; 4] = ["call", "clone", "key", "messages"];

struct Method {
    ident: Ident,
    name: String,
    docs: Vec<Attribute>,
    cfgs: Vec<Attribute>,
    arguments: Vec<Argument>,
    is_async: bool,
    reply: Type,
    can_fail: bool,
}

enum Argument {
    Context,
    Field(Box<Field>),
}

struct Field {
    ident: Ident,
    ty: Type,
    serde: Vec<Attribute>,
}

pub fn expand(options: TokenStream, mut block: ItemImpl) -> TokenStream {
    let added =
        read(options, &mut block).map(|(name, methods)| emit(&block.self_ty, &name, &methods));
    let added = added.unwrap_or_else(Error::into_compile_error);
    quote!(#block #added)
}

/// Takes this macro's attributes out of the block, even if it has a mistake.
fn read(options: TokenStream, block: &mut ItemImpl) -> Result<(Ident, Vec<Method>)> {
    let grain = &*block.self_ty;
    let methods = Vec::from_iter(block.items.iter_mut().filter_map(|item| match item {
        ImplItem::Fn(function) => Some(Method::read(function, grain)),
        _ => None,
    }));
    if !options.is_empty() {
        return Err(Error::new_spanned(
            options,
            "`#[messages]` takes no options",
        ));
    }
    let is_plain = block.trait_.is_none() && block.generics.params.is_empty();
    let Some(name) = last_segment(grain).filter(|_| is_plain) else {
        let message =
            "`#[messages]` goes on a grain's own `impl` block, which has no trait and no generics";
        return Err(Error::new_spanned(grain, message));
    };
    Ok((
        name.ident.unraw(),
        methods.into_iter().collect::<Result<_>>()?,
    ))
}

impl Method {
    fn read(function: &mut ImplItemFn, grain: &Type) -> Result<Self> {
        let options = take(&mut function.attrs, "message");
        let signature = &mut function.sig;
        let arguments = Vec::from_iter(signature.inputs.iter_mut().filter_map(|it| match it {
            FnArg::Typed(it) => Some(Argument::read(
                &it.pat,
                &it.ty,
                take(&mut it.attrs, "serde"),
                grain,
            )),
            FnArg::Receiver(_) => None,
        }));
        let ident = signature.ident.clone();
        let mut name = ident.unraw().to_string();
        let problem = if signature.receiver().is_none() {
            Some(
                "each function of this block is a message, and takes `&self` or `&mut self`; move this one to another `impl` block",
            )
        } else if !signature.generics.params.is_empty() {
            Some("a message cannot be generic")
        } else if TAKEN.contains(&&*name) {
            Some("`call`, `clone`, `key` and `messages` are taken; rename the method")
        } else {
            None
        };
        problem.map_or(Ok(()), |problem| Err(Error::new_spanned(&ident, problem)))?;
        for option in options {
            option.parse_nested_meta(|meta| match meta.path.is_ident("name") {
                true => (meta.value()?.parse()).map(|text: LitStr| name = text.value()),
                false => Err(meta.error("expected `name = \"...\"`")),
            })?;
        }
        let returned = match &signature.output {
            ReturnType::Default => parse_quote!(()),
            ReturnType::Type(_, ty) => without_self(ty, grain),
        };
        let success = success_of(&returned);
        let kept = |name| {
            Vec::from_iter(
                function
                    .attrs
                    .iter()
                    .filter(|it| it.path().is_ident(name))
                    .cloned(),
            )
        };
        Ok(Self {
            ident,
            name,
            docs: kept("doc"),
            cfgs: kept("cfg"),
            arguments: arguments.into_iter().collect::<Result<_>>()?,
            is_async: signature.asyncness.is_some(),
            can_fail: success.is_some(),
            reply: success.unwrap_or(&returned).clone(),
        })
    }

    fn fields(&self) -> impl Iterator<Item = &Field> {
        self.arguments.iter().filter_map(|it| match it {
            Argument::Field(field) => Some(&**field),
            Argument::Context => None,
        })
    }

    fn message_type(&self) -> Ident {
        let name = self.ident.unraw().to_string().to_upper_camel_case();
        format_ident!("__{name}Message", span = self.ident.span())
    }

    /// That of the handle's method.
    fn signature(&self) -> TokenStream {
        let (ident, reply) = (&self.ident, &self.reply);
        let inputs = self
            .fields()
            .map(|Field { ident, ty, .. }| quote!(#ident: #ty));
        quote!(fn #ident(&self, #(#inputs),*) -> ::argentsea_silo::GrainCall<#reply>)
    }

    fn handle_method(&self) -> TokenStream {
        let (cfgs, signature, message) = (&self.cfgs, self.signature(), self.message_type());
        let values = self
            .fields()
            .map(|field| match (&field.ident, field.borrowed()) {
                (ident, Some(_)) => quote!(#ident: ::std::borrow::ToOwned::to_owned(#ident)),
                (ident, None) => quote!(#ident),
            });
        quote!(#(#cfgs)* #signature { self.call(#message { #(#values),* }) })
    }

    fn message(&self, grain: &Type) -> TokenStream {
        let Self {
            ident,
            name,
            cfgs,
            reply,
            ..
        } = self;
        let (message, private) = (self.message_type(), quote!(::argentsea_silo::__private));
        let fields = self.fields().map(|field| {
            let Field { ident, ty, serde } = field;
            match field.borrowed() {
                Some(ty) => quote!(#(#serde)* #ident: <#ty as ::std::borrow::ToOwned>::Owned),
                None => quote!(#(#serde)* #ident: #ty),
            }
        });
        let arguments = self.arguments.iter().map(|argument| match argument {
            Argument::Context => quote!(__cx),
            Argument::Field(field) => match (&field.ident, field.borrowed()) {
                (ident, Some(_)) => quote!(::std::borrow::Borrow::borrow(&__message.#ident)),
                (ident, None) => quote!(__message.#ident),
            },
        });
        let wait = self.is_async.then(|| quote!(.await));
        let call = quote!(Self::#ident(self, #(#arguments),*) #wait);
        let body = match self.can_fail {
            true => quote!(#call.map_err(#private::Error::other)),
            false => quote!(::core::result::Result::Ok(#call)),
        };
        let reply_type = quote_spanned!(reply.span()=> type Reply = #reply;);
        quote! {
            #(#cfgs)*
            #[derive(#private::serde::Deserialize, #private::serde::Serialize)]
            #[serde(crate = "::argentsea_silo::__private::serde")]
            struct #message { #(#fields),* }

            #(#cfgs)*
            #[automatically_derived]
            impl ::argentsea_silo::Message for #message {
                const NAME: &'static str = #name;
                #reply_type
            }

            #(#cfgs)*
            #[automatically_derived]
            #[allow(clippy::unit_arg)]
            impl ::argentsea_silo::Handler<#message> for #grain {
                async fn handle(
                    &mut self,
                    __message: #message,
                    __cx: &#private::Context,
                ) -> ::core::result::Result<#reply, #private::Error> {
                    #body
                }
            }
        }
    }
}

impl Argument {
    fn read(pattern: &Pat, ty: &Type, serde: Vec<Attribute>, grain: &Type) -> Result<Self> {
        if let Type::Reference(reference) = ty
            && last_segment(&reference.elem).is_some_and(|it| it.ident == "Context")
        {
            return Ok(Self::Context);
        }
        let Pat::Ident(name) = pattern else {
            let message = "give this argument a name, which is that of the message's field";
            return Err(Error::new_spanned(pattern, message));
        };
        Ok(Self::Field(Box::new(Field {
            ident: name.ident.clone(),
            ty: without_self(ty, grain),
            serde,
        })))
    }
}

impl Field {
    /// What it refers to, if it is a reference.
    fn borrowed(&self) -> Option<&Type> {
        match &self.ty {
            Type::Reference(reference) => Some(&reference.elem),
            _ => None,
        }
    }
}

fn emit(grain: &Type, name: &Ident, methods: &[Method]) -> TokenStream {
    let handle = format_ident!("{name}Handle");
    let about = format!("The methods by which a `GrainRef<{name}>` calls its grain.");
    let declarations = methods.iter().map(|method| {
        let (docs, cfgs, signature) = (&method.docs, &method.cfgs, method.signature());
        quote!(#(#docs)* #(#cfgs)* #signature;)
    });
    let registrations = methods.iter().map(|method| {
        let (cfgs, message) = (&method.cfgs, method.message_type());
        quote!(#(#cfgs)* let grain_type = grain_type.handles::<#message>();)
    });
    let messages = methods.iter().map(|method| method.message(grain));
    let handle_methods = methods.iter().map(Method::handle_method);
    quote! {
        #[doc = #about]
        #[allow(dead_code, missing_docs, private_interfaces, unreachable_pub, clippy::too_many_arguments)]
        pub trait #handle { #(#declarations)* }

        const _: () = {
            #(#messages)*

            #[automatically_derived]
            impl #handle for ::argentsea_silo::GrainRef<#grain> { #(#handle_methods)* }

            impl #grain {
                /// Declares the grain's messages, for `SiloBuilder::grain`.
                #[allow(dead_code, unreachable_pub, clippy::let_and_return)]
                pub fn messages(
                    grain_type: ::argentsea_silo::GrainType<Self>,
                ) -> ::argentsea_silo::GrainType<Self> {
                    #(#registrations)*
                    grain_type
                }
            }
        };
    }
}

fn take(attributes: &mut Vec<Attribute>, name: &str) -> Vec<Attribute> {
    (attributes.extract_if(.., |it| it.path().is_ident(name))).collect()
}

fn last_segment(ty: &Type) -> Option<&PathSegment> {
    match ty {
        Type::Path(path) => path.path.segments.last(),
        Type::Group(group) => last_segment(&group.elem),
        _ => None,
    }
}

/// The `T` of a `Result<T, ...>`.
fn success_of(ty: &Type) -> Option<&Type> {
    let result = last_segment(ty).filter(|it| it.ident == "Result")?;
    match &result.arguments {
        PathArguments::AngleBracketed(list) => match list.args.first()? {
            GenericArgument::Type(ty) => Some(ty),
            _ => None,
        },
        _ => None,
    }
}

/// `Self` means another type in the handle and the message.
fn without_self(ty: &Type, grain: &Type) -> Type {
    struct Replace<'g>(&'g Type);

    impl VisitMut for Replace<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::Path(path) if path.path.is_ident("Self") => *ty = self.0.clone(),
                _ => visit_mut::visit_type_mut(self, ty),
            }
        }
    }

    let mut ty = ty.clone();
    Replace(grain).visit_type_mut(&mut ty);
    ty
}

#[test]
fn a_mistake_is_named_and_leaves_the_methods_without_the_macros_attributes() {
    for (block, words) in [
        (quote!(impl A { fn new() {} }), "another `impl` block"),
        (quote!(impl A { fn key(&self) {} }), "are taken"),
        (
            quote!(impl A { fn f<T>(&self, #[serde(default)] it: T) {} }),
            "cannot be generic",
        ),
        (
            quote!(impl A { fn f(&self, (a, b): (u8, u8)) {} }),
            "give this argument a name",
        ),
        (
            quote!(impl A { #[message(nom = "g")] fn f(&self) {} }),
            "expected `name",
        ),
        (quote!(impl Grain for A {}), "has no trait"),
    ] {
        let output = expand(TokenStream::new(), parse_quote!(#block)).to_string();
        assert!(
            output.contains("compile_error") && output.contains(words),
            "{output}"
        );
        assert!(!output.contains("# ["), "{output}");
    }
}
